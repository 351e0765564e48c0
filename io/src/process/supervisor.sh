# Learns which sessions are running, until Crystal's end of the pipe closes. Then ends them.
while read -r sign ids; do
  case $sign in
    +) sessions="$sessions $ids" ;;
    =) sessions=$ids ;;
  esac
done
[ -n "$sessions" ] || exit 0
for id in $sessions; do kill -s KILL -- "-$id"; done
for stat in /proc/[0-9]*/stat; do
  read -r line <"$stat" || continue
  set -- ${line##*) }
  case " $sessions " in *" $4 "*) kill -s KILL "${line%% *}" ;; esac
done
