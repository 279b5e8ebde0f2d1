# The example: a toy English-German corpus that nmt generates, with and without back-translation.
# `nmt settings` describes every setting, and `nmt settings training` describes one section.
name: example
output: results-example
languages: {source: en, target: de}

data:
  root: example
  train:
    toy: {source: train.en, target: train.de}
  dev: {source: dev.en, target: dev.de}
  test:
    test: {source: test.en, target: test.de}
  monolingual:
    crawl: {target: mono.de}

# A model small enough for a minute on a laptop. Leave these three lines out for real data.
subwords: {size: 500}
model: {encoder_layers: 2, decoder_layers: 2, width: 64, feed_forward: 128}
training: {epochs: 6}

systems:
  baseline: {}
  backtranslated:
    backtranslation: {monolingual: [crawl], shards: 2}
