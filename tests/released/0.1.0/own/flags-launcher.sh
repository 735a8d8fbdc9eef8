#!/bin/sh
# Written by sei-bridge launcher.
export PATH=@PATH@
cd @FOLDER@ || exit
exec @PYTHON@ -P -m bridge run --engine=uci --host=uci --transcript=t.jsonl --set=think_ms=500 --option=Hash=8 --verbose -- @STOCKFISH@
