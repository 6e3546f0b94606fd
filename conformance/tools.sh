# Sourced by the scripts that need more than Node 20. It installs into .cache/ what is not there yet.
SHARED=${SHARED:-../shared}
CACHE=$PWD/.cache

# conda_env NAME PACKAGE...
conda_env() {
  local prefix=$CACHE/$1
  shift
  [ -e "$prefix/.installed" ] && return
  mkdir -p "$CACHE"
  # Scripts run side by side, and micromamba has one package cache for them all.
  (
    flock 9
    [ -e "$prefix/.installed" ] && exit
    rm -rf "$prefix"
    micromamba create -y -q -p "$prefix" -c conda-forge --override-channels "$@" >/dev/null
    touch "$prefix/.installed"
  ) 9>"$CACHE/conda.lock"
}

# Makes a folder to work in. Thousands of small files are written and synced, which is much faster in memory.
scratch_folder() {
  local free_kb
  free_kb=$(df -k --output=avail /dev/shm 2>/dev/null | tail -n 1) || true
  if [ -w /dev/shm ] && [ "${free_kb:-0}" -gt 6000000 ]; then mktemp -d -p /dev/shm; else mktemp -d; fi
}

# Copies the files of the working tree that git does not ignore, so that a build there leaves our dist/ alone.
copy_of_clone() {
  mkdir -p "$1"
  git ls-files -z --cached --others --exclude-standard -- . ':!fixtures' ':!node_modules' ':!.cache' | tar -c --null -T - | tar -x -C "$1"
  cp -r node_modules/. "$1/node_modules"
}

need_node24() {
  conda_env node24 'nodejs=24'
  NODE24=$CACHE/node24/bin/node
}

# The published packages of the older hosts, as tools/packages.json pins them.
need_judge() {
  need_node24
  local judge=$CACHE/judge
  cmp -s conformance/tools/packages.json "$judge/installed.json" && return
  rm -rf "$judge" && mkdir -p "$judge"
  cp conformance/tools/packages.json "$judge/package.json"
  (
    cd "$judge"
    PATH=$CACHE/node24/bin:$PATH npm install --silent --legacy-peer-deps --ignore-scripts --no-audit --no-fund --no-package-lock
    cp package.json installed.json
  )
}

# Logs that the real hosts wrote against the scripted model, in .cache/recorded.
need_recordings() {
  need_judge
  "$NODE24" --no-warnings conformance/tools/cli.ts record
}

# apt_install PACKAGE...
apt_install() {
  local as_root=(env DEBIAN_FRONTEND=noninteractive)
  [ "$(id -u)" = 0 ] || as_root=(sudo "${as_root[@]}")
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" apt-get install -y -qq --no-install-recommends "$@" >/dev/null
}

need_chromium() {
  command -v chromium >/dev/null || apt_install chromium fonts-dejavu-core
}
