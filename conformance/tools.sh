# Sourced by the scripts that need more than Node 20. It installs into .cache/ what is not there yet.
SHARED=${SHARED:-../shared}
CACHE=$PWD/.cache

# conda_env NAME PACKAGE...
conda_env() {
  local prefix=$CACHE/$1
  shift
  [ -e "$prefix/.installed" ] && return
  rm -rf "$prefix"
  micromamba create -y -q -p "$prefix" -c conda-forge --override-channels "$@" >/dev/null
  touch "$prefix/.installed"
}

need_node24() {
  conda_env node24 'nodejs=24'
  NODE24=$CACHE/node24/bin/node
}

# The host's published packages, from the folder that pins them.
need_judge() {
  need_node24
  export JUDGE=$CACHE/judge
  if [ ! -d "$SHARED/tools/host-judge" ]; then
    echo "This needs the host judge in $SHARED/tools/host-judge. Name the shared folder with SHARED." >&2
    return 1
  fi
  cmp -s "$SHARED/tools/host-judge/package.json" "$JUDGE/installed.json" || rm -rf "$JUDGE"
  mkdir -p "$JUDGE"
  install -m 644 "$SHARED"/tools/host-judge/{package.json,verdict.mjs} "$JUDGE"
  if [ ! -e "$JUDGE/installed.json" ]; then
    (cd "$JUDGE" && PATH=$CACHE/node24/bin:$PATH npm run --silent setup >/dev/null && cp package.json installed.json)
  fi
}
