# Multi30k image captions, English to German (Elliott, Frank, Sima'an and Specia 2016), which are
# for non-commercial research and education. To use a copy on disk, point `data.root` at it:
#
#   snakemake --cores all --configfile config/multi30k.yaml --config 'data={root: /data/multi30k/task1/raw}'
name: multi30k
output: results-multi30k
languages: {source: en, target: de}

data:
  root: https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/raw
  train:
    captions: {source: train.en.gz, target: train.de.gz}
  dev: {source: val.en.gz, target: val.de.gz}
  test:
    flickr2016: {source: test_2016_flickr.en.gz, target: test_2016_flickr.de.gz}
  checksums:
    test_2016_flickr.de.gz: 9204244e408ccb38d2a55cfcd344df15005fc42a07a6e55ca6c52b6ababb8cc8
    test_2016_flickr.en.gz: 611d361c6334bc7246101d48097c13cf5c4413c5befc793cc629934359d532d9
    train.de.gz: 726e39b2fa9eb9ffb6dc763fb35a179f80fae06ffc5d28b6ace5faa883de28a6
    train.en.gz: d79cfa999dd4c51d2cb42499b6796d5a882c3a8a961923c25a898c90f8bbd56f
    val.de.gz: f0cba2f995189cf5770f29a8a9a537a3ad3f51657ad873405082ff6863a5e75a
    val.en.gz: 14f7d25ddd868909a9213e361768460edcacdd6ab9d1e77b92560dc10c10dc28

training: {epochs: 6}
