"""Debian's FreeRADIUS and slapd, on a host's loopback address, with a few people in each."""

import contextlib

from lab.programs import output_of, run, stop
from lab.waiting import wait_until

RADIUS_SECRET, BIND_PASSWORD = "hush-radius-secret", "hush-bind-password"

RADIUS_CONFIG = """
libdir = /usr/lib/freeradius
run_dir = {folder}
logdir = {folder}
security {{
    reject_delay = 0
}}
client firewall {{
    ipaddr = 127.0.0.0/8
    secret = {secret}
    require_message_authenticator = yes
}}
modules {{
}}
server default {{
    listen {{
        type = auth
        ipaddr = 127.0.0.1
        port = 1812
    }}
    authorize {{
        update reply {{
            &Message-Authenticator := 0x00
        }}
        if (&User-Name =~ /^rita/ && &State && &User-Password == "246810") {{
            update reply {{
                &Filter-Id += "Staff"
                &Filter-Id += "tokens"
            }}
            update control {{
                &Auth-Type := Accept
            }}
        }}
        elsif (&User-Name =~ /^rita/ && !&State && &User-Password == "rita-word") {{
            update reply {{
                &State := 0x7a00ff
                &Reply-Message := "Enter the <b>code</b> from your token"
            }}
            update control {{
                &Response-Packet-Type := Access-Challenge
            }}
        }}
    }}
    authenticate {{
    }}
}}
"""

SLAPD_CONFIG = """
include /etc/ldap/schema/core.schema
include /etc/ldap/schema/cosine.schema
include /etc/ldap/schema/inetorgperson.schema
include /etc/ldap/schema/nis.schema
sizelimit 3
modulepath /usr/lib/ldap
moduleload back_mdb
TLSCertificateFile {certificate}
TLSCertificateKeyFile {certificate}
allow bind_anon_dn
security tls=1
database mdb
suffix dc=lab
directory {folder}
access to * by users read by anonymous auth
"""

PEOPLE = f"""
dn: dc=lab
objectClass: domain

dn: cn=firewall,dc=lab
objectClass: person
sn: firewall
userPassword: {BIND_PASSWORD}

dn: cn=Lena (Sales),dc=lab
objectClass: inetOrgPerson
sn: Lind
uid: Lena Lind
uid: lind
userPassword: lena-word

dn: cn=Staff,dc=lab
objectClass: groupOfNames
member: cn=Lena (Sales),dc=lab
"""
NAMESAKES = {
    "admin": ["admin"],
    "zed": ["zed", "admin"],
    "abe": ["abe", "admin"],
    "pat": ["pat", "Patricia"],
    "max": ["max"],
}
POSIX_GROUPS = {"ops": "Patricia"} | {f"club{number}": "max" for number in range(4)}


def ldif():
    entries = [PEOPLE.strip()]
    for name, uids in NAMESAKES.items():
        lines = [f"dn: cn={name},dc=lab", "objectClass: inetOrgPerson", f"sn: {name}"]
        lines += [f"userPassword: {name}-word", *(f"uid: {uid}" for uid in uids)]
        entries.append("\n".join(lines))
    entries += [
        f"dn: cn={name},dc=lab\nobjectClass: posixGroup\ngidNumber: 1\nmemberUid: {member}"
        for name, member in POSIX_GROUPS.items()
    ]
    return "\n\n".join(entries) + "\n"


def make_certificate(file, name):
    """Writes a self-signed certificate and its key to one file."""
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj"
    names = ("-addext", f"subjectAltName=DNS:{name}")
    output_of(run(*request.split(), f"/CN={name}", *names, "-keyout", file, "-out", file))
    return file


@contextlib.contextmanager
def serving(host, command, log, words):
    process = host.start(*command, log=log)

    def is_ready():
        assert process.poll() is None, log.read_text()
        return words in log.read_text()

    try:
        wait_until(is_ready, words)
        yield
    finally:
        stop(process)


def freeradius(host, folder):
    """Any name that starts with rita has rita-word, and is then asked for the code 246810."""
    (folder / "radiusd.conf").write_text(RADIUS_CONFIG.format(folder=folder, secret=RADIUS_SECRET))
    command = ("/usr/sbin/freeradius", "-X", "-d", folder)
    return serving(host, command, folder / "log", "Ready to process requests")


def slapd(host, folder, certificate):
    """Lena Lind has lena-word, and is in Staff. max has more groups than a search may return."""
    config, people = folder / "slapd.conf", folder / "people.ldif"
    config.write_text(SLAPD_CONFIG.format(folder=folder, certificate=certificate))
    people.write_text(ldif())
    output_of(run("/usr/sbin/slapadd", "-f", config, "-l", people))
    urls = "ldap://127.0.0.1 ldaps://127.0.0.1"
    command = ("/usr/sbin/slapd", "-d", "stats", "-f", config, "-h", urls)
    return serving(host, command, folder / "log", "slapd starting")
