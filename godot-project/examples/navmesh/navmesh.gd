extends NavigationRegion3D
## Bakes on a thread as the level starts. The source waits for the result by itself.


func _ready() -> void:
	bake_navigation_mesh()
