class_name ShockWave
extends Sprite2D
## A ring that grows and fades.

## That of the ring in its picture.
const DRAWN_RADIUS: float = 121.0


func spread_to(radius: float) -> void:
	reset_physics_interpolation()
	var wave: Tween = create_tween()
	wave.tween_property(self, ^"scale", Vector2.ONE * radius / DRAWN_RADIUS, 0.3).from(Vector2.ONE)
	wave.parallel().tween_property(self, ^"modulate:a", 0.0, 0.8).from(1.0)
