if grep -q 'git push'; then
  echo "Leave pushing to the user."
  exit 1
fi
