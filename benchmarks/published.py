"""The papers' own figures, by the name of the experiment that stands beside each."""

# Sun, Zhou and Zong (2021), Table 2: MRR and Hits@1 on NELL-One, then on their FB15k-One.
RELATION = {
    "DistMult": (0.392, 0.227, 0.187, 0.085),
    "TransE": (0.057, 0.012, 0.148, 0.101),
    "ComplEx": (0.468, 0.302, 0.212, 0.137),
    "RotatE": (0.066, 0.025, 0.078, 0.054),
    "GMatching": (0.262, 0.168, None, None),
    "GNN-FMetric": (0.494, 0.367, 0.369, 0.243),
    "GCN-FMetric": (0.645, 0.502, 0.559, 0.391),
    "FSRL-FMetric": (0.505, 0.365, 0.408, 0.306),
    "FAAN-FMetric": (0.522, 0.398, 0.334, 0.244),
    "Att-FMetric": (0.662, 0.523, 0.572, 0.394),
    "GNN-LMetric": (0.469, 0.304, 0.465, 0.318),
    "GCN-LMetric": (0.544, 0.411, 0.582, 0.422),
    "FSRL-LMetric": (0.373, 0.221, 0.242, 0.129),
    "FAAN-LMetric": (0.353, 0.230, 0.197, 0.113),
    "Att-LMetric": (0.582, 0.431, 0.590, 0.424),
}
# Table 3, NELL-One: MRR with max, mean, sum and attention.
AGGREGATION = {
    "Att-LMetric": (0.476, 0.518, 0.498, 0.582),
    "GCN-LMetric": (0.543, 0.513, 0.516, 0.544),
    "Att-FMetric": (0.659, 0.650, 0.666, 0.662),
    "GCN-FMetric": (0.641, 0.613, 0.622, 0.645),
}
# Table 4: Hits@1.
ABLATION = {
    "Att-LMetric": 0.4236,
    "Att-LMetric-no-relation-key": 0.4108,
    "Att-LMetric-no-average-relation": 0.3548,
    "Att-LMetric-no-relation-values": 0.2455,
    "Att-LMetric-no-neighbors": 0.2064,
}
# Table 5: MRR, Hits@1 and Hits@10. MetaR with background relations is from its own README.
ENTITY = {
    "RESCAL": (0.140, 0.089, 0.229),
    "TransE": (0.093, 0.043, 0.192),
    "DistMult": (0.102, 0.066, 0.177),
    "ComplEx": (0.131, 0.086, 0.223),
    "RotatE": (None, None, None),
    "MetaR-pretrained": (0.164, 0.093, 0.331),
    "MetaR-background": (0.308, None, None),
    "GMatching-pretrained": (0.188, 0.133, 0.313),
    "GMatching": (0.151, 0.103, 0.252),
    "GCN-FMetric-entity": (0.177, 0.121, 0.313),
    "Att-FMetric-entity": (0.213, 0.146, 0.357),
}
# Table 6: MRR of GMatching and of Att-FMetric.
BY_RELATION = {
    "sportsgamesport": (0.424, 0.975),
    "athleteinjuredhisbodypart": (0.025, 0.031),
    "animalsuchasinvertebrate": (0.447, 0.359),
    "automobilemakerdealersincountry": (0.453, 0.318),
    "sportschoolincountry": (0.534, 0.484),
    "politicianusendorsespoliticianus": (0.093, 0.146),
    "agriculturalproductcamefromcountry": (0.120, 0.121),
    "producedby": (0.085, 0.311),
    "automobilemakerdealersincity": (0.026, 0.318),
    "teamcoach": (0.017, 0.011),
    "geopoliticallocationresidenceofpersion": (0.028, 0.002),
}
# Table 7: MRR and Hits@1.
JOINT = {"GCN-FMetric": (0.606, 0.476), "Att-FMetric": (0.644, 0.497)}

# Yang et al. (2021), Tables 2 and 3: accuracy in percent.
SHAPES = ("5w1s", "5w5s", "10w1s", "10w5s")
CNN = {
    "GNN": (67.30, 78.84, 54.10, 62.89),
    "SNAIL": (71.13, 80.04, 50.61, 66.68),
    "Proto": (74.29, 85.18, 61.15, 74.41),
    "HATT": (74.84, 85.81, 62.05, 75.25),
    "MLMAN": (78.21, 88.01, 65.70, 78.35),
}
PRETRAINED = {
    "BERT-PAIR": (82.57, 88.47, 73.37, 81.10),
    "TD-Proto": (84.76, 92.38, 74.32, 85.92),
    "ConceptFERE": (89.21, None, 75.72, None),
    "ConceptFERE-simple": (84.28, 90.34, 74.00, 81.82),
    "ConceptFERE-no-attention": (84.03, None, None, None),
    "ConceptFERE-no-fusion": (83.11, None, None, None),
    "ConceptFERE-no-match": (None, None, None, None),
}
