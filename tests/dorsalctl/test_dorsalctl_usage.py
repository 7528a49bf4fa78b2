"""Help, mistakes on the command line, and a server that is not there."""

import re
import shlex
import socket
from pathlib import Path
from typing import Iterator

import pytest

from dorsalctl_runner import UNREACHABLE, USAGE, Dorsalctl
from harness.machine import LOOPBACK, ROOT


@pytest.fixture
def port() -> Iterator[socket.socket]:
    """It refuses connections until the test listens on it."""
    with socket.socket() as held:
        held.bind((LOOPBACK, 0))
        yield held


def address(port: socket.socket) -> str:
    return f"{LOOPBACK}:{port.getsockname()[1]}"


def test_every_command_has_examples_that_it_takes_and_a_line_in_the_manual() -> None:
    ctl = Dorsalctl()
    names = re.findall(r"^  ([a-z][-a-z]*)  +[a-z]", ctl("--help"), re.MULTILINE)
    assert {"put", "import", "set-quota", "wal"} <= set(names)
    manual = (ROOT / "docs/dorsalctl.md").read_text()
    for name in names:
        assert re.search(f"`{name}[ `]", manual), name
        text = ctl(name, "--help")
        assert text == ctl("help", name.replace("-", "_"))
        examples = [shlex.split(line) for line in re.findall(r"^  dorsalctl (.*)", text, re.M)]
        assert any(name in words for words in examples)
        for words in examples:
            assert ctl(*words, "--version").startswith("dorsalctl ")


@pytest.mark.parametrize("line, advice", [
    ("scna t", "see dorsalctl --help"),
    ("increment t r f:q", "Did you mean 'incr'?"),
    ("put t r f:q", "Usage: dorsalctl put TABLE ROW FAMILY:QUALIFIER VALUE"),
    ("put t r f:q two words", "quote a value that has spaces"),
    ("put t r f v", "FAMILY:QUALIFIER"),
    ("count t u", "too many arguments"),
    ("scan t --limt 3", "unknown option --limt"),
    ("scan t --limit", "--limit needs a value"),
    ("scan t --limit=3x", "--limit takes a whole number"),
    ("scan t --start a --start b", "only once"),
    ("incr t r f:q 9223372036854775808", "AMOUNT takes a whole number"),
    ("create t f:VERSION=3", "VERSIONS"),
    ("create t f --set readonly=yes", "READONLY is true or false"),
    ("alter t", "--drop-family"),
    ("alter t f:TTL=5 --drop-family f", "both set and dropped"),
    ("set-quota 10/sec --user u", "100req/sec"),
    ("set-quota 8192P/sec --user u", "100req/sec"),
    ("set-quota 10req/sec", "--user"),
    ("list --zookeeper z", "exclude each other"),
    ("add-peer p h:1 --table t --exclude-namespace n", "not both"),
    ("add-peer p h:1 --table t/f --table t/g", "named twice"),
    ("alter-peer p", "say what to change"),
    ("verify t p --show -1", "--show takes a whole number"),
])
def test_a_mistake_is_explained_without_a_server(port: socket.socket, line: str,
                                                 advice: str) -> None:
    assert advice in Dorsalctl("--bootstrap", address(port)).error(USAGE, *line.split())


def test_no_command_shows_the_help_and_fails() -> None:
    assert Dorsalctl().error(USAGE) == Dorsalctl()("-h")


def test_messages_hold_no_control_characters() -> None:
    assert "'\\x1B[2J\\x0Ax'" in Dorsalctl().error(USAGE, "\x1b[2J\nx")


@pytest.mark.parametrize("flag", ["--bootstrap", "--zookeeper"])
def test_a_closed_port_is_not_waited_for(port: socket.socket, flag: str, tmp_path: Path) -> None:
    old = tmp_path / "old.csv"
    old.write_text("kept")
    message = Dorsalctl(flag, address(port), "--timeout", "1000").error(
        UNREACHABLE, "export", "t", old)
    assert address(port) in message and "check the address" in message
    assert old.read_text() == "kept"


def test_a_silent_server_is_given_up_on(port: socket.socket) -> None:
    port.listen()
    assert "no server answers" in Dorsalctl("--bootstrap", address(port)).error(
        UNREACHABLE, "list", "--timeout", "1")
