# shellcheck shell=bash
# Sourced by the other scripts: moves to the checkout's top, and installs what is lacking.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit
PATH=$PATH:$HOME/.cargo/bin:/usr/sbin:/sbin
# shellcheck disable=SC2034 # for the scripts that source this one
target=$(realpath -m "${CARGO_TARGET_DIR:-target}")

if ((EUID == 0)); then
    as_root=()
    # Whatever these scripts make is root's, so provtrace must not become the user behind a sudo or the like.
    unset SUDO_UID SUDO_GID SUDO_USER DOAS_USER PKEXEC_UID
else
    as_root=(sudo)
fi

die() {
    echo "$0: $*" >&2
    exit 1
}

# need COMMAND[:DEBIAN_PACKAGE[:FEDORA_PACKAGE]]...
need() {
    local wanted command debian fedora for_apt=() for_dnf=()
    for wanted; do
        IFS=: read -r command debian fedora <<<"$wanted"
        if ! command -v "$command" >/dev/null; then
            for_apt+=("${debian:-$command}")
            for_dnf+=("${fedora:-${debian:-$command}}")
        fi
    done
    if ((${#for_apt[@]} == 0)); then
        return
    elif command -v apt-get >/dev/null; then
        apt_install "${for_apt[@]}"
    elif command -v dnf >/dev/null; then
        "${as_root[@]}" dnf install -y "${for_dnf[@]}"
    else
        die "install these packages, then try again: ${for_apt[*]}"
    fi
}

apt_install() {
    "${as_root[@]}" apt-get update -qq || echo "Going on with the package lists at hand." >&2
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "$@"
}

need_rust() {
    need cc:build-essential:gcc
    if ! command -v cargo >/dev/null; then
        need curl
        curl --proto '=https' --tlsv1.2 -sSf https://sh.rustup.rs | sh -s -- -y --no-modify-path
    fi
}

# Sets AGENT_CLIENTS to an install of the pinned clients, or of those in the file CLIENT_VERSIONS. Tests run them as a
# user who cannot enter a home folder.
need_agent_clients() {
    if [[ -z ${AGENT_CLIENTS:-} ]]; then
        AGENT_CLIENTS=/var/tmp/provtrace-clients-$EUID
        [[ -e $AGENT_CLIENTS ]] || mkdir -m 755 "$AGENT_CLIENTS"
        [[ -O $AGENT_CLIENTS && ! -L $AGENT_CLIENTS ]] || die "$AGENT_CLIENTS is someone else's: set AGENT_CLIENTS"
        cmp -s fixtures/agents/package.json "$AGENT_CLIENTS/package.json" || rm -rf "$AGENT_CLIENTS/node_modules"
    fi
    need node:nodejs
    if [[ ! -x $AGENT_CLIENTS/node_modules/.bin/claude || ! -x $AGENT_CLIENTS/node_modules/.bin/pi ]]; then
        need npm
        (
            umask 022
            mkdir -p "$AGENT_CLIENTS"
            cp "${CLIENT_VERSIONS:-fixtures/agents/package.json}" "$AGENT_CLIENTS/package.json"
            npm install --prefix "$AGENT_CLIENTS" --no-audit --no-fund
            # Both releases of OpenCode offer this name.
            ln -sf ../opencode-ai/bin/opencode.exe "$AGENT_CLIENTS/node_modules/.bin/opencode"
        )
    fi
    # A client's tests are skipped if Node.js is too old for it.
    if [[ ! -x $AGENT_CLIENTS/node/bin/node && $(node --version) < v22.19 ]] && command -v micromamba >/dev/null; then
        (umask 022 && micromamba create --yes --quiet --prefix "$AGENT_CLIENTS/node" --channel conda-forge 'nodejs=22') ||
            echo "Going on without Node.js 22." >&2
    fi
    AGENT_CLIENTS=$(realpath "$AGENT_CLIENTS")
    export AGENT_CLIENTS
}

# The linters of the page's script, and what drives the browser in its tests.
need_node_tools() {
    local folder=$target/node-tools
    need node:nodejs npm
    if ! cmp -s .ci/package.json "$folder/installed.json"; then
        mkdir -p "$folder"
        cp .ci/package.json "$folder"
        npm install --prefix "$folder" --include=dev --no-audit --no-fund
        cp .ci/package.json "$folder/installed.json"
    fi
    PATH=$folder/node_modules/.bin:$PATH
}

# Other people's libraries, which the export tests read each format with.
need_export_readers() {
    local venv=$target/export-readers wanted=provtrace/tests/export/requirements.txt
    cmp -s "$wanted" "$venv/requirements.txt" && return
    python3 -c 'import ensurepip' 2>/dev/null || apt_install python3-venv
    python3 -m venv "$venv"
    "$venv/bin/pip" install --quiet --disable-pip-version-check --requirement "$wanted"
    cp "$wanted" "$venv"
}

# Independent readers of the reports for CI. Without actionlint or micromamba, the workflow's test is skipped.
need_ci_readers() {
    python3 -c 'import ensurepip' 2>/dev/null || apt_install python3-venv
    [[ -x $target/ci-readers/bin/pip ]] || python3 -m venv "$target/ci-readers"
    "$target/ci-readers/bin/pip" install --quiet --disable-pip-version-check -r provtrace/tests/ci/requirements.txt
    if ! command -v actionlint "$target/actionlint/bin/actionlint" >/dev/null && command -v micromamba >/dev/null; then
        micromamba create --yes --quiet --prefix "$target/actionlint" --channel conda-forge actionlint=1.7.12 ||
            echo "Going on without actionlint." >&2
    fi
}
