try:
    from bridge.cli import main
except KeyboardInterrupt:
    raise SystemExit(130) from None

main()
