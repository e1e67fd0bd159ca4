"""A user without privileges, for the commands that promise to need none."""

import json
import os
import pwd
import shutil

from lab.programs import BUILD, run


class Visitor:
    """Works in `home`, with copies of the programs: the build folder may be closed to it."""

    def __init__(self, home):
        self.home = home
        self._identity = {}
        for program in ("turnpike", "turnpiked", "turnpike-dp"):
            shutil.copy(BUILD / program, home)
        if os.geteuid() == 0:
            nobody = pwd.getpwnam("nobody")
            os.chown(home, nobody.pw_uid, nobody.pw_gid)
            self._identity = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}

    def write(self, name, content):
        """Takes bytes, or a document to write as JSON. Returns the name, to use in a command."""
        path = self.home / name
        path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
        path.chmod(0o644)
        return name

    def turnpike(self, *words):
        return run(self.home / "turnpike", *words, cwd=self.home, **self._identity)
