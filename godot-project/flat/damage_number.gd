extends Label


func _ready() -> void:
	var rise: Tween = create_tween()
	rise.tween_property(self, ^"position:y", position.y - 40.0, 0.5)
	rise.parallel().tween_property(self, ^"modulate:a", 0.0, 0.5).set_ease(Tween.EASE_IN).set_trans(Tween.TRANS_CUBIC)
	rise.tween_callback(SpawnBudget.release_or_free.bind(self))
