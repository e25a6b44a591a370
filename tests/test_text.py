import logging

from b2p.text import Notes


def test_a_failure_is_logged_with_its_traceback_and_no_control_codes(capsys):
    log = logging.Logger("alone")
    log.addHandler(Notes())
    try:
        raise ValueError("\x1b[2Jid")
    except ValueError:
        log.exception("%s failed", "one\ntwo")
    first, second, *_, last = capsys.readouterr().err.splitlines()
    assert first == r"one\ntwo failed"
    assert second.startswith("Traceback")
    assert last == r"ValueError: \x1b[2Jid"
