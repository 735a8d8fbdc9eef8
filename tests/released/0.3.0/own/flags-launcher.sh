#!/bin/sh
# Written by sei-bridge launcher.
export PATH=@PATH@
exec @PYTHON@ -P -c 'try:
    from bridge.cli import main
except KeyboardInterrupt:
    raise SystemExit(130)
main()' run --engine=uci --host=uci --transcript=@FOLDER@/t.jsonl --set=think_ms=500 --set=transcript=@FOLDER@/t.jsonl --option=Hash=8 --verbose --own-words=1 -- @STOCKFISH@ "$@"
