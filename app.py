"""`python app.py` opens the chat, and takes the flags of `interrolang serve`."""

from interrolang.cli import main

if __name__ == "__main__":
    main()
