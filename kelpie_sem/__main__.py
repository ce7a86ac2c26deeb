"""python -m kelpie_sem"""

from kelpie_sem.cli.app import main

main()
