"""Imports an SRX's configuration, and asks the result about packets."""

import json
import textwrap

from lab.programs import TURNPIKE, json_of, run

# trust: 10.0.1.0/24 and 10.0.2.0/24. dmz: 10.0.3.0/24. untrust: 203.0.113.0/24 and the rest.
BRANCH = """
set interfaces ge-0/0/0 unit 0 family inet address 203.0.113.2/24
set interfaces ge-0/0/0 unit 0 family inet6 address 2001:db8:f::2/64
set interfaces ge-0/0/1 unit 0 family inet address 10.0.1.1/24
set interfaces ge-0/0/1 unit 0 family inet6 address 2001:db8:1::1/64
set interfaces ge-0/0/2 unit 0 family inet address 10.0.2.1/24
set interfaces ge-0/0/3 unit 0 family inet address 10.0.3.1/24
set routing-options static route 0.0.0.0/0 next-hop 203.0.113.1
set security zones security-zone untrust interfaces ge-0/0/0.0
set security zones security-zone trust interfaces ge-0/0/1.0
set security zones security-zone trust interfaces ge-0/0/2.0
set security zones security-zone dmz interfaces ge-0/0/3.0
"""
OPEN = "set security policies default-policy permit-all\n"
PC, LAB, WEB, FAR = "10.0.1.5", "10.0.2.5", "10.0.3.5", "198.51.100.7"


def under(prefix, lines):
    """`set` lines that all begin alike."""
    return "".join(f"set {prefix} {line.strip()}\n" for line in lines.strip().splitlines())


def policy(name, action="permit", zones="trust untrust", more="", **match):
    place = "global" if zones is None else "from-zone {} to-zone {}".format(*zones.split())
    match = {"source": "any", "destination": "any", "application": "any"} | match
    return under(
        f"security policies {place} policy {name}",
        f"""match source-address {match["source"]}
        match destination-address {match["destination"]}
        match application {match["application"]}
        then {action}
        {more}""",
    )


class Import:
    def __init__(self, folder, text, *options):
        self.source, self.file = folder / "srx.conf", folder / "imported.json"
        self.source.write_bytes(text if isinstance(text, bytes) else textwrap.dedent(text).encode())
        result = run(TURNPIKE, "import", "junos", self.source, "--json", *options)
        self.status, self.report = result.returncode, json.loads(result.stderr)
        self.config = json.loads(result.stdout) if result.stdout else None
        self.file.write_text(result.stdout)
        self.errors = [(error["line"], error["message"]) for error in self.report["errors"]]

    def explain(self, protocol, source, destination, *options):
        assert self.config, self.errors
        words = ("explain", protocol, source, destination, "--config", self.file, "--json")
        return json_of(run(TURNPIKE, *words, *options))

    def passes(self, source, destination, port=80, *options, protocol="tcp", source_port=40000):
        ends = [f"[{each}]" if ":" in each else each for each in (source, destination)]
        answer = self.explain(protocol, f"{ends[0]}:{source_port}", f"{ends[1]}:{port}", *options)
        return answer["verdict"] == "forward"

    def translates(self, source, destination, protocol="tcp"):
        """The two ends, as they leave."""
        answer = self.explain(protocol, source, destination)
        assert answer["verdict"] == "forward", answer
        after = answer["translated"]
        if not after:
            return source, destination
        return tuple(f"{after[end]}:{after[end + '-port']}" for end in ("source", "destination"))

    def statement(self, words):
        (found,) = (each for each in self.report["statements"] if words in each["statement"])
        return found

    def remarks(self, topic):
        return "\n".join(remark["message"] for remark in self.report[topic])
