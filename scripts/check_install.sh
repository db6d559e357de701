#!/usr/bin/env bash
# Installs a wheel of this checkout, or the requirement given, in a new environment outside it.
# Then it trains and reports there, with the package's folder and the home folder read-only.
set -euo pipefail
project=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'chmod -R u+w "$work"; rm -rf "$work"' EXIT
cd "$work"

"${PYTHON:-python3}" -m venv env
if [ $# -eq 0 ]; then
    mkdir source  # a copy, since a build leaves files beside its source
    cp -r "$project"/{pyproject.toml,README.md,LICENSE,src} source
    env/bin/pip wheel --quiet --no-deps --wheel-dir dist ./source
    set -- dist/*.whl
fi
env/bin/pip install --quiet "$1"
package=$(echo env/lib/python*/site-packages/spriterl)
test -f "$package/py.typed"
env/bin/python -c "
from importlib.util import find_spec
assert not any(map(find_spec, ('av', 'ray', 'torch'))), 'the base install has an extra'"

mkdir home
chmod -R a-w "$package" home
user=(env -u XDG_CACHE_HOME -u XDG_CONFIG_HOME -u NUMBA_CACHE_DIR "HOME=$work/home")
if [ "$(id -u)" -eq 0 ]; then user+=(setpriv --bounding-set=-dac_override); fi  # root writes anywhere
"${user[@]}" test ! -w "$package"
"${user[@]}" env/bin/spriterl train pong --episodes 1 --set encoder.fit_frames=1000 --out runs/pong
"${user[@]}" test ! -w home
"${user[@]}" env/bin/spriterl report runs --out report
"${user[@]}" env/bin/spriterl suite smoke --dry-run --out suite > /dev/null
test -s report/index.html
echo "The installed package works."
