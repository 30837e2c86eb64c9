# Rscript earth.R TRAIN.csv TEST.csv DEGREE FITS: seconds per fit and test RMSE, as JSON.
suppressMessages(library(earth))
arguments <- commandArgs(trailingOnly = TRUE)
train <- read.csv(arguments[1])
test <- read.csv(arguments[2])
fits <- as.integer(arguments[4])
inputs <- paste0("x", 1:10)
x <- as.matrix(train[inputs])

fit <- function() earth(x, train$y, degree = as.integer(arguments[3]), nk = 21)
model <- fit()
seconds <- min(replicate(3, system.time(for (i in 1:fits) fit())[["elapsed"]])) / fits
rmse <- sqrt(mean((predict(model, as.matrix(test[inputs])) - test$y)^2))
cat(sprintf('{"version": "%s", "seconds": %f, "rmse": %f}\n', packageVersion("earth"), seconds, rmse))
