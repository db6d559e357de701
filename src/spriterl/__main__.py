"""`python -m spriterl`."""

from spriterl.cli.main import main

main()
