shader_type spatial;

varying vec2 place;

void vertex() {
	place = VERTEX.xz;
}

void fragment() {
	float ripple = sin(place.x * 0.5 + TIME + 2.0 * sin(place.y * 1.3)) * sin(place.y * 2.1 + sin(place.x * 0.23) * 3.0);
	ALBEDO = vec3(0.08, 0.2, 0.36);
	EMISSION = vec3(0.07, 0.13, 0.26) + vec3(0.3, 0.17, 0.14) * smoothstep(0.75, 0.9, ripple);
	ROUGHNESS = 0.5;
}
