"""turnpike explain, with a running firewall and with a file."""

from lab.network import CLIENT, SERVER
from lab.programs import TURNPIKE, output_of, run


def test_explain_names_the_policy_and_opens_no_session(firewall):
    story = firewall.ask("explain", "tcp", f"[{CLIENT[6]}]:40000", f"[{SERVER[6]}]:443")
    assert (story["verdict"], story["policy"]) == ("forward", "outbound")
    assert firewall.status()["sessions"]["opened"] == 0


def test_a_file_tells_the_same_story_of_a_drop(firewall, version):
    words = ("explain", "icmp", SERVER[version], CLIENT[version])
    text = output_of(run(TURNPIKE, *words, "--config", firewall.config_file))
    assert "Verdict: drop, as policy-deny" in text
    assert text == output_of(firewall.command(*words))
