trap @GIVE_UP@ ALRM
(
  guard=$(exec sh -c 'echo $PPID')
  below() { for child in $(pgrep -P "$1"); do [ "$child" = "$guard" ] || { echo "$child"; below "$child"; }; done; }
  for ((second = 0; second < @SECONDS@; second++)); do sleep 1 && kill -0 $$ || exit; done
  stuck=$(below $$)
  kill -s ALRM $$
  kill -9 $stuck
) >/dev/null 2>&1 &
mpick_guard=$!
disown
