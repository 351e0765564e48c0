# The arguments arrive as one line of JSON. A real tool would read them with jq or a JSON library.
path=$(sed 's/.*"path":"\([^"]*\)".*/\1/')
awk 'END { print NR " lines" }' <"$path"
