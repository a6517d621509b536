"""Trains a tree on the Wisconsin breast cancer data, lets it find its size, and prints it."""

from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import train_test_split

from rtree.tree import DecisionTreeClassifier, export_text

cancer = load_breast_cancer()
diagnosis = cancer.target_names[cancer.target]
X_train, X_test, y_train, y_test = train_test_split(cancer.data, diagnosis, random_state=0)

tree = DecisionTreeClassifier(pruning="cost_complexity").fit(X_train, y_train)
print(export_text(tree, feature_names=cancer.feature_names))
print(f"Accuracy on {len(y_test)} held-out rows: {tree.score(X_test, y_test):.1%}")
