shader_type canvas_item;
// Clouds of gas, and three layers of stars that pass at different speeds.

uniform sampler2D clouds : repeat_enable, filter_linear;
uniform vec3 tint : source_color = vec3(0.3, 0.12, 0.45);

varying vec2 place;

float hash(vec2 cell) {
	return fract(sin(dot(cell, vec2(41.3, 89.7))) * 4375.85);
}

void vertex() {
	place = VERTEX;
}

void fragment() {
	float gas = texture(clouds, place / 1500.0 - vec2(0.0, TIME * 0.01)).r;
	vec3 color = vec3(0.02, 0.02, 0.07) + tint * gas * gas * 0.8 + vec3(0.0, 0.07, 0.12) * pow(1.0 - gas, 3.0);
	for (float layer = 1.0; layer <= 3.0; layer++) {
		vec2 at = (place - vec2(0.0, TIME * 25.0 * layer)) / (45.0 * layer);
		vec2 star = 0.1 + 0.8 * vec2(hash(floor(at)), hash(floor(at) + 7.0));
		color += 0.14 * layer * (1.0 - smoothstep(0.4, 1.5, distance(fract(at), star) * 45.0 * layer));
	}
	COLOR = vec4(color, 1.0);
}
