from edgeleaf.cli import main

main()
