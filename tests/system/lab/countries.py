"""Country databases, from MaxMind's own writer."""

import json
from pathlib import Path

from lab.programs import output_of, run


def write_databases(folder, databases):
    """`databases` maps each file's name to its "ip_version" and its "networks"."""
    orders = json.dumps({str(folder / name): order for name, order in databases.items()})
    output_of(run("perl", Path(__file__).with_name("write_countries.pl"), orders))
