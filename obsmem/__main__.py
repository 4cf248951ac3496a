from obsmem.cli import main

main()
