"""Everything that does I/O for a session: pipes, the engine process, timers and signals."""
