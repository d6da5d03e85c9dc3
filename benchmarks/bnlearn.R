# Rscript bnlearn.R DATA.csv OUT.csv METHOD [ARCS.csv]
# METHOD is hc or tabu, started from ARCS if given; or scores, for the scores of ARCS.
# Arcs go to OUT.csv. The search's seconds and BIC, or the five scores, are printed.
suppressMessages(library(bnlearn))
arguments <- commandArgs(trailingOnly = TRUE)
data <- read.csv(arguments[1], colClasses = "factor", check.names = FALSE, na.strings = "")
start <- NULL
if (length(arguments) > 3) {
  start <- empty.graph(names(data))
  arcs(start) <- as.matrix(read.csv(arguments[4], colClasses = "character"))
}
if (arguments[3] == "scores") {
  figures <- c(sapply(c("bic", "aic", "loglik", "k2"), function(type) score(start, data, type)),
               score(start, data, "bde", iss = 1))
} else {
  search <- if (arguments[3] == "hc") hc else tabu
  seconds <- system.time(found <- search(data, start = start))[["elapsed"]]
  write.csv(arcs(found), arguments[2], row.names = FALSE)
  figures <- c(seconds, score(found, data, "bic"))
}
cat(sprintf("%.17g", figures), "\n")
