extends TestCase
## A reused Control is laid out as a new one is, and tied to nothing.

const TEXT = "Critical hit for 1,250 damage"


func _label(properties = {}):
	return Make.node(Label.new(), properties.merged({name = "Label", offset_right = 40, offset_bottom = 23}))


func _rects(root):
	return ([root] + Make.below(root)).filter(func(it): return it is Control).map(func(it): return it.get_rect())


## `play` gets the label, and may await.
func _compare_three_lives(root, path, play):
	var scene = Make.scene(root)
	var plain = add(scene.instantiate())
	await play.call(plain.get_node(path))
	await frames(3)
	check(plain.get_node(path).size.x > 100)
	for life in 3:
		var instance = spawn_any(scene)
		await play.call(instance.get_node(path))
		await frames(3)
		equal(_rects(instance), _rects(plain), "life %d" % life)
		SpawnBudget.release(instance)
		await frames(3)
	equal(gained("pool_hits"), 2)


func _write(label):
	label.text = TEXT


func test_a_label_grows_with_its_text():
	await _compare_three_lives(_label({grow_horizontal = Control.GROW_DIRECTION_BOTH}), ".", _write)


func test_so_does_the_panel_around_one():
	var panel = Make.node(PanelContainer.new(), {name = "Panel"}, [_label()])
	await _compare_three_lives(Make.node(Node2D.new(), {}, [panel]), "Panel/Label", _write)


func test_so_does_one_that_is_shown_later():
	var show_and_write = func(label):
		await frames(3)
		label.get_parent().show()
		_write(label)
	var bubble = Make.node(Node2D.new(), {name = "Bubble", visible = false}, [_label()])
	await _compare_three_lives(Make.node(Node2D.new(), {}, [bubble]), "Bubble/Label", show_and_write)


func test_a_bar_shares_its_value_no_more():
	var hud = add(ProgressBar.new())
	var scene = Make.scene(Make.node(ProgressBar.new(), {value = 100}))
	var first = spawn_any(scene)
	first.share(hud)
	first.value = 30
	SpawnBudget.release(first)
	await frames(3)
	equal(spawn_any(scene), first)
	equal([first.value, hud.value], [100.0, 30.0])
