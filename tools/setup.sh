# shellcheck shell=bash
# What the scripts in tools/ and .ci/ share: installing Debian packages, and building.
# Sourcing it moves to the top of the tree. TURNPIKE_BUILD names the build folder.

TURNPIKE_BUILD=$(realpath --canonicalize-missing "${TURNPIKE_BUILD:-${BASH_SOURCE[0]%/*}/../build}")
export TURNPIKE_BUILD
SANITIZED_BUILD=$TURNPIKE_BUILD-sanitized
cd "${BASH_SOURCE[0]%/*}/.." || exit

# Debian's Python modules belong to this interpreter, which may not be the first on the path.
export PYTHON=/usr/bin/python3
export PYTHONDONTWRITEBYTECODE=1

# libdpdk-dev brings every driver with it.
BUILD_PACKAGES=(
	build-essential meson ninja-build pkg-config
	libdpdk-dev libjansson-dev libevent-dev libjemalloc-dev libpcap-dev libedit-dev
	libcurl4-openssl-dev zlib1g-dev libidn2-dev libglib2.0-dev
	libnuma-dev libmnl-dev libmaxminddb-dev libsodium-dev libcmocka-dev
	libhyperscan-dev libpcre2-dev libndpi-dev libssl-dev
	libldap-dev libkrad-dev libkrb5-dev libcsv-dev libjs-dygraphs
	clang-14 libbpf-dev
)
# llvm-14 puts names and lines in a report.
SANITIZER_PACKAGES=(clang-14 libclang-rt-14-dev llvm-14)
# Turnpike runs charon-systemd, and the lab's peers the other charon.
# shellcheck disable=SC2034
STRONGSWAN_PACKAGES=(
	charon-systemd strongswan-charon strongswan-swanctl strongswan-pki
	libstrongswan-standard-plugins libstrongswan-extra-plugins libcharon-extra-plugins
)
# As meson_options.txt has it.
STRONGSWAN_SOURCE=/usr/local/src/turnpike-strongswan
# dpdk-dev has testpmd.
# shellcheck disable=SC2034
BENCH_PACKAGES=(
	dpdk-dev python3-matplotlib iproute2 iputils-ping procps nftables ethtool jq
	iperf3 python3-cryptography "${STRONGSWAN_PACKAGES[@]}"
)

fail() {
	echo "$0: $*" >&2
	exit 1
}

# require_root PURPOSE
require_root() {
	((EUID == 0)) || fail "needs root to $1; run it with sudo"
}

# Shows a command's output only if it fails.
quietly() {
	local output
	output=$("$@" 2>&1) || {
		echo "$output" >&2
		return 1
	}
}

# Under sudo, runs a command as the tree's owner, who can then go on building without sudo.
as_owner() {
	if ((EUID == 0)) && [[ ${SUDO_USER:-} == "$(stat --format=%U .)" ]]; then
		runuser --user "$SUDO_USER" -- "$@"
	else
		"$@"
	fi
}

install_packages() {
	local package missing=()
	for package; do
		dpkg-query --show --showformat='${db:Status-Status}\n' "$package" 2>/dev/null |
			grep --quiet --line-regexp installed || missing+=("$package")
	done
	((${#missing[@]} > 0)) || return 0

	require_root "install ${missing[*]}"
	echo "Installing ${missing[*]}"
	# Scripts that run side by side take turns, here and in a build.
	# One unreachable source fails the update, though the others may have all that we need.
	quietly flock tools apt-get update || true
	DEBIAN_FRONTEND=noninteractive quietly flock tools apt-get install --yes \
		--no-install-recommends --option DPkg::Lock::Timeout=120 "${missing[@]}" </dev/null
}

# Debian 12 has Suricata only among its backports. They are named for this one call, and the
# machine's own list of sources stays as it is.
install_suricata() (
	! command -v suricata >/dev/null || return 0
	require_root "install suricata"
	echo "Installing suricata"
	sources=$(mktemp)
	trap 'rm -f "$sources"' EXIT
	[[ ! -f /etc/apt/sources.list ]] || cat /etc/apt/sources.list >"$sources"
	echo "deb http://deb.debian.org/debian bookworm-backports main" >>"$sources"
	apt=(flock tools apt-get --option "Dir::Etc::SourceList=$sources")
	quietly "${apt[@]}" update || true
	DEBIAN_FRONTEND=noninteractive quietly "${apt[@]}" install --yes --no-install-recommends \
		--option DPkg::Lock::Timeout=120 {suricata,libhtp2}/bookworm-backports </dev/null
)

has_strongswan_headers() {
	[[ -f $STRONGSWAN_SOURCE/src/libcharon/daemon.h ]]
}

# Debian has them only in its source package, which is named as Suricata's backport is. All
# revisions of it have the same headers.
fetch_strongswan_headers() (
	! has_strongswan_headers || return 0
	((EUID == 0)) || return 1
	echo "Fetching strongSwan's headers"
	install_packages bzip2 || return
	download=$(mktemp --directory) || return
	trap 'rm -rf "$download"' EXIT
	cd "$download" && mkdir --parents lists/partial headers || return
	echo "deb-src http://deb.debian.org/debian bookworm main" >sources.list
	apt=(apt-get --option "Dir::Etc::SourceList=$download/sources.list"
		--option Dir::Etc::SourceParts=- --option "Dir::State::Lists=$download/lists"
		--option "Dir::Cache=$download" --option APT::Sandbox::User=root)
	quietly "${apt[@]}" update && quietly "${apt[@]}" source --download-only strongswan &&
		tar --extract --file strongswan_*.orig.tar.bz2 --directory=headers \
			--strip-components=1 --no-same-owner \
			--wildcards '*/src/libstrongswan/*.h' '*/src/libcharon/*.h' &&
		chmod --recursive a+rX headers && mkdir --parents "${STRONGSWAN_SOURCE%/*}" &&
		mv --no-target-directory headers "$STRONGSWAN_SOURCE"
)

# check_usage MODULE [ARGUMENT...]
# Lets a Python module in tools/ answer help and wrong usage before anything is installed or built.
check_usage() {
	local module=$1
	shift
	export PYTHONPATH=$PWD/tools
	install_packages python3
	if [[ " $* " == *" --help "* || " $* " == *" -h "* ]]; then
		exec "$PYTHON" -m "$module" --help
	fi
	"$PYTHON" -m "$module" --check-usage "$@"
}

# build FOLDER [MESON_OPTION...]
build() {
	local folder=$1
	shift
	install_packages "${BUILD_PACKAGES[@]}" || return
	fetch_strongswan_headers ||
		echo "Building without IKE, as strongSwan's headers are missing; root can fetch them" >&2
	echo "Building in ${folder#"$PWD"/}"
	if [[ ! -f $folder/build.ninja ]]; then
		quietly as_owner meson setup "$@" "$folder" || return
	elif has_strongswan_headers && ! grep --quiet strongswan-turnpike "$folder/build.ninja"; then
		quietly as_owner meson setup --reconfigure "$folder" || return
	fi
	quietly as_owner flock "$folder" meson compile -C "$folder"
}

# build_sanitized [NINJA_TARGET...]
# One build under ASan and UBSan serves the unit tests and the fuzzers, which need clang.
build_sanitized() {
	install_packages "${BUILD_PACKAGES[@]}" "${SANITIZER_PACKAGES[@]}" || return
	echo "Building in ${SANITIZED_BUILD#"$PWD"/}"
	if [[ ! -f $SANITIZED_BUILD/build.ninja ]]; then
		quietly as_owner env CC=clang-14 meson setup "$SANITIZED_BUILD" -Dfuzz=true \
			-Db_sanitize=address,undefined -Db_lundef=false -Dbenchmark=false \
			-Doptimization=1 -Ddebug=false -Dc_args=-gline-tables-only || return
	fi
	quietly as_owner flock "$SANITIZED_BUILD" ninja -C "$SANITIZED_BUILD" "$@"
}

# Runs a program of that build. This version of ASan cannot cope with every random address layout,
# and a fixed one also makes a seeded fuzzer repeat itself.
sanitized() {
	UBSAN_OPTIONS=print_stacktrace=1 setarch --addr-no-randomize "$@"
}
