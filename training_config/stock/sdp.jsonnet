// The graph parser of allennlp-models, on SemEval SDP. Set TRAIN_PATH and DEV_PATH.
(import '../lib/stock.libsonnet')('sdp2015_for_graph_parser', 'graph_parser', 'f1', 600, 600, 600)
