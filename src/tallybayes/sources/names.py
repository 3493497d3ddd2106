"""What people call their label and text columns. All are plain names."""

# From the surest to the least sure. The last are also usual names for a table's other columns.
LABEL_NAMES = (
    frozenset({"label", "labels", "标签", "標籤"}),
    frozenset({"class", "target", "y", "类别", "類別", "分类", "分類"}),
    frozenset({"category", "sentiment", "polarity", "topic", "intent", "tag", "spam", "is_spam"})
    | {"outcome", "rating", "stars", "情感", "主题", "主題", "类型", "類型", "评分", "評分"},
)
TEXT_NAMES = frozenset(
    {"text", "texts", "review", "sentence", "content", "body", "message", "tweet", "document"}
    | {"文本", "内容", "內容", "评论", "評論", "正文", "句子", "评价", "評價", "评论内容", "短信"}
)
USUAL_NAMES = TEXT_NAMES.union(*LABEL_NAMES, {"id", "title", "comment", "标题", "標題"})
# These are kinds of text too, and so may be a row's label.
ALSO_LABELS = TEXT_NAMES | {"spam", "title", "comment", "标题", "標題"}
