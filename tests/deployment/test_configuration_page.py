"""docs/configuration.md against the program, in both directions, and the packaged settings."""

import math
import re
import subprocess

from harness.machine import ROOT, built

PAGE = (ROOT / "docs/configuration.md").read_text()
POWERS = {"2³¹-1": 2**31 - 1, "-2³¹": -2**31, "2⁴²": 2**42, "2⁶³-1": 2**63 - 1}
UNITS = {"k": 2**10, "m": 2**20, "g": 2**30, "t": 2**40, "KIB": 2**10, "MIB": 2**20, "GIB": 2**30}
# No program prints these, so each row names its macro, with the file if there are several.
LIMITS = {
    "A row key": "ROW_BYTES_MAX",
    "A mutation": "MUTATION_BYTES_MAX",
    "The clusters that a mutation has been through": "CLUSTER_IDS_MAX",
    "The actions of a Multi": "ACTIONS_MAX",
    "The header of a connection or a request": "rpc/frame.h:HEADER_BYTES_MAX",
    "A user's name, past which it is cut": "USER_NAME_BYTES_MAX",
    "A connection's open calls": "OPEN_CALLS_MAX",
    "The bytes of a connection's open calls": "OPEN_CALL_BYTES_MAX",
    "A connection's unsent replies": "REPLY_BACKLOG_BYTES_MAX",
    "A connection's unsent replies on the lookup port": "UNSENT_BYTES_MAX",
    "A frame on the lookup port": "LOOKUP_FRAME_BYTES_MAX",
    "Connections to `--http`": "control/stats/http.c:CONNECTIONS_MAX",
    "A table's name": "TABLE_QUALIFIER_BYTES_MAX",
    "A family's name": "FAMILY_BYTES_MAX",
    "A table's families": "FAMILIES_MAX",
    "A table's regions": "TABLE_REGIONS_MAX",
    "A table's descriptor": "DESCRIPTOR_BYTES_MAX",
    "All regions": "SERVER_REGIONS_MAX",
    "All regions times their families": "SERVER_STORES_MAX",
    "All split keys": "SERVER_SPLIT_KEY_BYTES_MAX",
    "All descriptors": "SERVER_DESCRIPTOR_BYTES_MAX",
    "Namespaces": "NAMESPACES_MAX",
    "A namespace's descriptor": "NAMESPACE_DESCRIPTOR_BYTES_MAX",
    "A pattern for the names of tables or peers": "EXPRESSION_BYTES_MAX",
    "The steps of matching it to one name": "MATCH_STEPS_MAX",
    "The regions of a call that clears the block cache": "REGIONS_CLEARED_MAX",
    "The files of a bulk load call": "BULK_FILES_MAX",
    "Snapshots": "SNAPSHOTS_MAX",
    "A snapshot's description": "SNAPSHOT_DESCRIPTION_BYTES_MAX",
    "A snapshot's manifest": "MANIFEST_BYTES_MAX",
    "Quotas": "QUOTA_CELLS_MAX",
    "A quota": "QUOTA_CELL_BYTES_MAX",
    "Users with default quotas of their own": "DEFAULT_USERS_MAX",
    "A peer's id": "ID_BYTES_MAX",
    "A peer's configuration": "CONFIG_BYTES_MAX",
    "A cluster key": "control/zookeeper/cluster_key.c:KEY_BYTES_MAX",
    "The clusters that a replicated entry has been through": "EDIT_CLUSTERS_MAX",
    "Replicated batches that are applied at once; others wait": "RUNNING_BATCHES_MAX",
    "A filter": "FILTER_BYTES_MAX",
    "A filter's nesting": "FILTER_DEPTH_MAX",
    "A filter's regular expressions": "REGEXES_MAX",
    "A regular expression": "PATTERN_BYTES_MAX",
    "A regular expression's nesting": "NESTING_MAX",
    "A `BigDecimal`": "DECIMAL_BYTES_MAX",
    "Its scale in an aggregation, either way": "DECIMAL_SCALE_MAX",
    "A block of an HFile": "regionstore/hfile/block_frame.h:BLOCK_BYTES_MAX",
    "An HFile's index levels": "HFILE_INDEX_LEVELS_MAX",
    "The file of settings": "SITE_FILE_BYTES_MAX",
}
# Messages quote these too, but they are a setting's range, a timeout and a rate of logging.
NOT_LIMITS = {"HOSTNAME_BYTES_MAX", "OPEN_MS_MAX", "LINES_PER_PERIOD_MAX"}
SOURCES = {path.relative_to(ROOT): path.read_text()
           for folder in ("base", "control", "dataplane", "regionstore", "rpc")
           for path in (ROOT / folder).rglob("*.[ch]") if ROOT / "rpc/client" not in path.parents}
DEFINITIONS = [(path, name, value) for path, text in SOURCES.items()
               for name, value in re.findall(r"^#define (\w+_MAX) ([^/\n]*)", text, re.M)]


def dorsald(*options: str) -> str:
    return subprocess.run([built("dorsald"), *options], check=True, text=True,
                          stdout=subprocess.PIPE, timeout=60).stdout


def rows_under(titles: str) -> list[list[str]]:
    """The cells of every table that has these titles."""
    tables = re.findall(rf"^{re.escape(titles)}\n\|[-|]+\n((?:\|.*\n)+)", PAGE, re.M)
    return [[cell.strip() for cell in line.split("|")[1:-1]]
            for table in tables for line in table.splitlines()]


def plain(text: str) -> str:
    """Without backticks, and with every whole number in digits alone."""
    text = re.sub("|".join(POWERS), lambda match: str(POWERS[match[0]]), text.replace("`", ""))
    return re.sub(r"\b(\d+)([kmgt])\b", lambda match: str(int(match[1]) * UNITS[match[2]]), text)


def test_the_settings_are_the_programs_with_its_defaults_and_ranges() -> None:
    actual = [tuple(map(plain, line.split("\t")))
              for line in dorsald("--print-settings").splitlines()]
    texts = {key for key, _, values in actual if values == "text"}

    def value(cell: str) -> str:
        """Words, such as "none" or "see below", stand for no fixed value."""
        return "" if cell[0].isalpha() else plain(cell)

    documented = [(plain(key), value(default), "text" if plain(key) in texts else plain(values))
                  for key, default, values, _ in rows_under("| Key | Default | Range | Meaning |")]
    documented += [(key, value(accepted), "refused")
                   for keys, accepted in rows_under("| Key | Accepted value |")
                   for key in plain(keys).split(", ")]
    assert set(documented) == set(actual)
    assert len(documented) == len(actual) > 0


def test_the_options_are_those_of_the_help() -> None:
    option = r"(?<![\w-])(--[a-z][-a-z]*|-D)\b"
    names = " ".join(name for name, _, _ in rows_under("| Option | Default | Meaning |"))
    assert set(re.findall(option, names)) == set(re.findall(option, dorsald("--help")))


def test_the_fixed_limits_are_those_of_the_code() -> None:
    def product(text: str) -> int:
        return math.prod(int(factor) if factor.isdigit() else UNITS[factor]
                         for factor in re.findall(r"\d+|[KMG]IB", text.replace(",", "").upper()))

    documented = {what: [product(limit)] for what, limit in rows_under("| What | Limit |")}
    assert documented == {what: [product(value) for path, name, value in DEFINITIONS
                                 if macro in (name, f"{path}:{name}")]
                          for what, macro in LIMITS.items()}


def test_every_limit_that_a_message_quotes_has_a_row() -> None:
    quoted = {name for text in SOURCES.values()
              for arguments in re.findall(r'"[^"\n]*%[^;]*;', text)
              for name in re.findall(r"\w+_MAX\b", arguments)}
    listed = {macro.split(":")[-1] for macro in LIMITS.values()}
    assert quoted & {name for _, name, _ in DEFINITIONS} - listed == NOT_LIMITS


def test_the_packaged_file_names_real_settings_with_values_that_they_take() -> None:
    site = (ROOT / "tools/packaging/hbase-site.xml").read_text()
    properties = re.findall(r"<name>(.*)</name>\s*<value>(.*)</value>", site)
    assert len(properties) == site.count("<property>") > 0
    listing = dorsald("--print-settings", *(f"-D{key}={value}" for key, value in properties))
    assert {key for key, _ in properties} <= {line.split("\t")[0] for line in listing.splitlines()}
