"""The HBase shell 2.4.17, through a day's commands."""

import re
from pathlib import Path

from client_process import Site, jars_of


def failing(command: str) -> str:
    return f"begin; {command}; rescue Exception => e; puts \"refused: #{{e}}\"; end"


# Each command, and an expression that what it prints must have. "." matches line ends too.
SCRIPT = [
    ("version", r"2\.4\.17"),
    ("status", r"1 active master, 0 backup masters, 1 servers, 0 dead"),
    ("create_namespace 'shop', {'owner' => 'us'}", ""),
    ("alter_namespace 'shop', {METHOD => 'set', 'tier' => 'gold'}", ""),
    ("describe_namespace 'shop'", r"NAME => 'shop'.*owner => 'us'.*tier => 'gold'"),
    ("list_namespace", r"default.*hbase.*shop"),
    ("create 'shop:t', {NAME => 'f', VERSIONS => 3}, 'g', SPLITS => ['m']", "Created table shop:t"),
    (failing("create 'shop:t', 'f'"), "refused: .*shop:t"),
    ("list 'shop:.*'", r"shop:t\s+1 row"),
    ("list_namespace_tables 'shop'", r"^t\s+1 row"),
    ("exists 'shop:t'", "does exist"),
    ("describe 'shop:t'", r"is ENABLED.*NAME => 'f'.*VERSIONS => '3'.*NAME => 'g'"),

    ("put 'shop:t', 'apple', 'f:price', 'old', 1", ""),
    ("put 'shop:t', 'apple', 'f:price', 'new', 2", ""),
    ("put 'shop:t', 'apple', 'g:note', 'red'", ""),
    ("put 'shop:t', 'pear', 'f:price', 'low'", ""),
    ("put 'shop:t', 'plum', 'f:price', 'high'", ""),
    ("get 'shop:t', 'apple', {COLUMN => 'f:price', VERSIONS => 3}", r"value=new.*value=old"),
    (failing("get 'shop:t', 'apple', 'none:q'"), "refused: .*none"),
    ("scan 'shop:t'", r"apple.*new.*red.*pear.*low.*plum.*high\s+3 row"),
    ("scan 'shop:t', {REVERSED => true, LIMIT => 2}", r"plum.*pear.*^2 row"),
    ("scan 'shop:t', {ROWPREFIXFILTER => 'pl'}", r"plum.*^1 row"),
    ("""scan 'shop:t', {FILTER => "PrefixFilter('p') AND ValueFilter(=, 'substring:OW')"}""",
     r"pear.*^1 row"),
    ("scan 'shop:t', {ALL_METRICS => true}", r"ROWS_SCANNED +3"),
    ("count 'shop:t'", "^3 row"),
    ("incr 'shop:t', 'apple', 'g:sold', 5", "COUNTER VALUE = 5"),
    ("get_counter 'shop:t', 'apple', 'g:sold'", "COUNTER VALUE = 5"),
    ("append 'shop:t', 'apple', 'g:note', 'dish'", "CURRENT VALUE = reddish"),
    ("delete 'shop:t', 'apple', 'f:price', 2", ""),
    ("get 'shop:t', 'apple', 'f'", r"value=old\s+1 row"),
    ("deleteall 'shop:t', 'pear'", ""),
    ("scan 'shop:t', {RAW => true, STARTROW => 'pear', LIMIT => 1}", "type=DeleteFamily"),

    ("flush 'shop:t'", ""),
    ("major_compact 'shop:t'", ""),
    ("compaction_state 'shop:t'", "NONE|MAJOR"),
    ("get_splits 'shop:t'", r"splits = 2\s+m$"),
    ("locate_region 'shop:t', 'pear'", r"STARTKEY => 'm', ENDKEY => ''"),
    ("list_regions 'shop:t'", r"shop:t,,.*shop:t,m,.* 2 rows"),
    ("status 'simple'", r"1 live servers.*numberOfOnlineRegions=[1-9]"),
    ("status 'detailed'", r"0 regionsInTransition.*shop:t,m,"),

    ("alter 'shop:t', {NAME => 'h', TTL => 600}, {NAME => 'g', METHOD => 'delete'}", "Done"),
    ("alter 'shop:t', MAX_FILESIZE => '2147483648'", "Done"),
    ("describe 'shop:t'", r"2147483648.*NAME => 'f'.*NAME => 'h'.*TTL => '600 .*^2 row"),
    ("snapshot 'shop:t', 'monday'", ""),
    ("list_snapshots 'mon.*'", r"monday +shop:t.*^1 row"),
    ("clone_snapshot 'monday', 'shop:copy'", ""),
    ("scan 'shop:copy'", r"apple.*old.*plum.*high\s+2 row"),
    ("truncate_preserve 'shop:t'", ""),
    ("count 'shop:t'", "^0 row"),
    ("get_splits 'shop:t'", "splits = 2"),
    ("disable 'shop:t'", ""),
    ("is_disabled 'shop:t'", "true"),
    ("restore_snapshot 'monday'", ""),
    ("enable 'shop:t'", ""),
    ("is_enabled 'shop:t'", "true"),
    ("count 'shop:t'", "^2 row"),
    ("delete_snapshot 'monday'", ""),
    ("list_snapshots 'mon.*'", "^0 row"),
    ("truncate 'shop:t'", ""),
    ("get_splits 'shop:t'", "splits = 1"),
    ("split 'shop:t', 'k'", ""),
    ("600.times { break if get_splits('shop:t').any?; sleep 0.1 }", r"splits = 2\s+k$"),

    ("balance_switch false", "Previous balancer state : true"),
    ("balancer_enabled", "false"),
    ("balancer", "false"),
    ("balance_switch true", "Previous balancer state : false"),
    ("splitormerge_enabled 'SPLIT'", "true"),
    ("list_locks", ""),
    ("zk_dump", r"Active master address:\s+\S+,\d+,\d+.*Region servers:\s+\S+,\d+,\d+"),
    ("list_security_capabilities", "SIMPLE_AUTHENTICATION"),

    ("set_quota TYPE => THROTTLE, USER => 'etl', THROTTLE_TYPE => WRITE, LIMIT => '10M/sec'", ""),
    ("set_quota TYPE => THROTTLE, TABLE => 'shop:t', LIMIT => '5000req/sec'", ""),
    ("set_quota USER => 'ops', GLOBAL_BYPASS => true", ""),
    ("set_quota TYPE => THROTTLE, REGIONSERVER => 'all', LIMIT => '900000req/sec'", ""),
    ("list_quotas", r"all.*900000req.*shop:t.*5000req.*etl.*WRITE_SIZE.*ops.*^4 row"),
    ("enable_exceed_throttle_quota; disable_exceed_throttle_quota", "false.*true"),
    ("disable_rpc_throttle; enable_rpc_throttle", "true.*false"),
    ("set_quota TYPE => THROTTLE, REGIONSERVER => 'all', LIMIT => NONE", ""),
    ("set_quota TYPE => THROTTLE, USER => 'etl', LIMIT => NONE", ""),
    ("list_quotas", "^2 row"),

    (failing("drop_namespace 'shop'"), "refused: .*shop"),
    ("disable 'shop:t'; drop 'shop:t'; disable 'shop:copy'; drop 'shop:copy'", ""),
    ("exists 'shop:t'", "does not exist"),
    ("drop_namespace 'shop'", ""),
    ("list_namespace 'shop'", "^0 row"),
]
MARK = "=== next command ==="


def tidied(output: str) -> str:
    """Without the echo of the commands, and with what was wrapped at 80 columns on one line."""
    output = re.sub(r"^hbase:\d+:\d+> .*\n", "", output, flags=re.MULTILINE)
    return re.sub(r"(?<=^.{80})(?<!  )\n( {22})?", "", output, flags=re.MULTILINE)


def test_shell(site: Site, tmp_path: Path) -> None:
    script = tmp_path / "commands"
    script.write_text("".join(f"puts '{MARK}'\n{command}\n" for command, _ in SCRIPT) + "exit\n")
    # With -n it ends at the first command that fails.
    printed = site.run_java(jars_of("shell"), ["-Djruby.compile.mode=OFF",
                                               "org.jruby.JarBootstrapMain", "-n", str(script)],
                            tmp_path)
    outputs = map(tidied, re.split(f"^{MARK}\n", printed, flags=re.MULTILINE)[1:])
    unexpected = [f"{command}\n{output}"
                  for (command, expected), output in zip(SCRIPT, outputs, strict=True)
                  if not re.search(expected, output, re.MULTILINE | re.DOTALL) or "ERROR" in output]
    assert not unexpected, "\n".join(unexpected)
