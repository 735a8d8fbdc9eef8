#!/bin/sh
# Written by sei-bridge launcher.
export PATH=@PATH@
exec @PYTHON@ -P -m bridge run @RELEASED@/configs/examples/stockfish-for-sei-bot.toml
