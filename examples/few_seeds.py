"""Grow the translations of 50 English words into a dictionary, by self-learning."""

from skcrossmap import MultiStepMapper, SelfLearningMapper, Translator
from skcrossmap.datasets import load_sample

en, de, train, test = load_sample()
_, seeds = train.split(50, random_state=0)
X, y = seeds.vectors(en, de)

mapper = SelfLearningMapper(MultiStepMapper(), random_state=0)
mapper.fit(X, y, source_space=en, target_space=de)

print(
    f"Aligned: {mapper.aligned_}. The agreement on unseen words is {mapper.agreement_:.2f}, "
    f"where {mapper.agreement_needed_:.2f} is needed."
)
print(f"{len(X)} pairs grew into {len(mapper.induced_pairs_):,}. The best are:")
for source_row, target_row in mapper.induced_pairs_[:5]:
    print(f"  {en.words[source_row]} -> {de.words[target_row]}")
report = Translator(mapper, en, de).evaluate(test)
print(report)
