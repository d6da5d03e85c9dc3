"""`python -m sepset` is the `sepset` command."""

from sepset.cli import main

if __name__ == "__main__":
    main()
