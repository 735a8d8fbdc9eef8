#!/bin/sh
# Written by sei-bridge launcher.
export PATH=@PATH@
exec @PYTHON@ -P -c 'try:
    from bridge.cli import main
except KeyboardInterrupt:
    raise SystemExit(130)
main()' run @RELEASED@/configs/examples/stockfish-for-sei-bot.toml --own-words=0 -- "$@"
