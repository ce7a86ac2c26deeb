"""python -m kelpie_sem"""

from kelpie_sem.cli.app import main  # type: ignore[import-not-found]  # the folder cli/ installs there

main()
