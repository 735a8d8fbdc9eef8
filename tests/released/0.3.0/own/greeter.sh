while read -r word rest; do
    case $word in
    uci) echo "a banner"; echo "loading" >&2; printf 'id name Café\nuciok\n' ;;
    isready) echo readyok ;;
    go) echo "bestmove e2e4" ;;
    quit) exit ;;
    esac
done
