"""One short file for each command. Each reads straight down: survey, plan, report, approve, execute."""
