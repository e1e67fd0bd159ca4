"""The tests of a module share one network and, unless they start their own, one firewall."""

import os
import tempfile
from pathlib import Path

import pytest

pytest.register_assert_rewrite("lab")

from lab.junos import Import  # noqa: E402
from lab.network import Network, lab_config  # noqa: E402
from lab.programs import output_of, run  # noqa: E402
from lab.visitor import Visitor  # noqa: E402


@pytest.fixture(scope="session")
def root():
    if os.geteuid() != 0:
        pytest.fail("network namespaces need root: use sudo tools/test", pytrace=False)


@pytest.fixture(scope="module")
def network(root):
    with Network() as made:
        yield made


@pytest.fixture(scope="module")
def config():
    """What `firewall` runs. Most modules override it."""
    return lab_config()


@pytest.fixture(scope="module")
def firewall(network, config):
    with network.firewall(config) as running:
        yield running


@pytest.fixture(scope="session")
def certificate(tmp_path_factory):
    """A file with a self-signed certificate and its key."""
    file = tmp_path_factory.mktemp("certificate") / "server.pem"
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    output_of(run(*request.split(), "-keyout", file, "-out", file))
    return file


@pytest.fixture
def visitor():
    with tempfile.TemporaryDirectory(prefix="turnpike-") as home:
        yield Visitor(Path(home))


@pytest.fixture(params=[4, 6], ids=["ipv4", "ipv6"])
def version(request):
    return request.param


@pytest.fixture
def srx(tmp_path):
    """Imports the text of an SRX's configuration."""
    return lambda text, *options: Import(tmp_path, text, *options)
