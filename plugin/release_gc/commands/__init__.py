"""One short file for each job: survey, plan, report, approve, execute."""
