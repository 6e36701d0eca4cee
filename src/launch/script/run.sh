@OR_RESTART@
# Whoever makes this folder runs the job, so that it runs once however often it is started.
mkdir .mpick/claimed 2>/dev/null || exit 0
finish() {
  echo "$* $mpick_opened" >.mpick/result.part && mv .mpick/result.part .mpick/result
  exit 0
}
# Once a command has returned, leaves the file $1 and ends the job.
mpick_end_after() {
  (
    trap 'kill $! 2>/dev/null; exit' TERM
    "${@:2}" & wait $!
    : >".mpick/$1"
    kill "$job"
    sleep 5 & wait $!
    kill -9 "$job"
  ) >/dev/null 2>&1 &
  watchdogs="$watchdogs $!"
}
# A rank with a role of its own may get there long before the rest, or never.
mpick_enough_steps() {
  shopt -s nullglob
  until ready=(.mpick/profile/*.enough) ranks=(.mpick/profile/*.rank) && ((2 * ${#ready[@]} > ${#ranks[@]})); do
    sleep 0.2
  done
  # For those on hosts that do not share the folder.
  sleep 0.5
}
# Waits for the last background job, and ends it after $1 seconds if that is given.
mpick_watch() {
  job=$! watchdogs=
  [ -z "$1" ] || mpick_end_after cut-off sleep "$1"
  [ ! -e .mpick/profile/steps ] || mpick_end_after stopped mpick_enough_steps
  wait "$job"
  status=$?
  end=$(date +%s.%N)
  [ -z "$watchdogs" ] || kill $watchdogs 2>/dev/null
}
mpick_opened=$(date +%s.%N)
@ENVIRONMENT@
(
set -e
@PREPARE@
) >output.log 2>&1 </dev/null &
@WATCH_PREPARE@
[ ! -e .mpick/cut-off ] || finish slow-prepare "$status" "$end" "$end"
[ ! -e .mpick/unshared ] || finish unshared "$status" "$end" "$end"
[ "$status" -eq 0 ] || finish prepare "$status" "$end" "$end"
mv output.log .mpick/prepare.log
[ ! -d .mpick/profile ] || sh .mpick/profile/load.sh || [ ! -e .mpick/profile/steps ] ||
  finish unstoppable 0 "$end" "$end"

@TRY_MAP@
@COUNT_TRAFFIC@
begin=$(date +%s.%N)
echo "$begin" >.mpick/began
(
exec @LAUNCH@
) >output.log 2>&1 </dev/null &
@WATCH_LAUNCH@
@COUNT_TRAFFIC@
@DISMISS@
grep -h 'calling init: .*libmpi' .mpick/loaded.* >.mpick/libraries 2>/dev/null
rm -f .mpick/loaded.*
[ ! -e .mpick/stopped ] || finish stopped "$status" "$begin" "$end"
[ ! -e .mpick/cut-off ] || finish timeout "$status" "$begin" "$end"
finish run "$status" "$begin" "$end"
