# Learns which sessions are running, until Crystal's end of the pipe closes. Then ends them, and notes when.
while read -r sign ids; do
  case $sign in
    +) sessions="$sessions $ids" ;;
    =) sessions=$ids ;;
    @) set -- "$@" "$ids" ;;
  esac
done
for id in $sessions; do kill -s KILL -- "-$id"; done
for note; do [ -e "$note" ] && echo >>"$note"; done
[ -n "$sessions" ] || exit 0
for stat in /proc/[0-9]*/stat; do
  read -r line <"$stat" || continue
  set -- ${line##*) }
  case " $sessions " in *" $4 "*) kill -s KILL "${line%% *}" ;; esac
done
