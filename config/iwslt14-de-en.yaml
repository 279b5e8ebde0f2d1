# IWSLT14 German to English: TED talks from WIT3 (wit3.fbk.eu). NOT YET RUN: only its DAG is tested.
# No checksum of the archive is at hand, so fetch it yourself and put it beside this file:
#
#   curl -o config/de-en.tgz https://dl.fbaipublicfiles.com/fairseq/data/iwslt14/de-en.tgz
#
# The test set joins the five that papers join. Their scores are on lowercased, tokenised text, and
# so do not compare with the cased sacreBLEU here.
name: iwslt14-de-en
output: results-iwslt14-de-en
languages: {source: de, target: en}

data:
  train:
    talks:   # a talk's <url>, <talkid> and <keywords> are skipped, and its title loses its tags
      source: de-en.tgz/de-en/train.tags.de-en.de
      target: de-en.tgz/de-en/train.tags.de-en.en
  test:
    ted:
      source:
        - de-en.tgz/de-en/IWSLT14.TED.dev2010.de-en.de.xml
        - de-en.tgz/de-en/IWSLT14.TEDX.dev2012.de-en.de.xml
        - de-en.tgz/de-en/IWSLT14.TED.tst2010.de-en.de.xml
        - de-en.tgz/de-en/IWSLT14.TED.tst2011.de-en.de.xml
        - de-en.tgz/de-en/IWSLT14.TED.tst2012.de-en.de.xml
      target:
        - de-en.tgz/de-en/IWSLT14.TED.dev2010.de-en.en.xml
        - de-en.tgz/de-en/IWSLT14.TEDX.dev2012.de-en.en.xml
        - de-en.tgz/de-en/IWSLT14.TED.tst2010.de-en.en.xml
        - de-en.tgz/de-en/IWSLT14.TED.tst2011.de-en.en.xml
        - de-en.tgz/de-en/IWSLT14.TED.tst2012.de-en.en.xml
  exclude: [dev, ted]   # dev is held out of the talks

subwords: {size: 10000}
model: {preset: base, feed_forward: 1024, heads: 4, dropout: 0.3}
training: {epochs: 40, batch_tokens: 8192}
