"""easel's terminals beside tmux and mosh."""
