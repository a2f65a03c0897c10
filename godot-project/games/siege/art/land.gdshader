shader_type spatial;
// Facets of grass, rock where it is steep, and a road from the hills to the keep.

varying vec3 place;

void vertex() {
	place = VERTEX;
}

void fragment() {
	NORMAL = normalize(cross(dFdy(VERTEX), dFdx(VERTEX)));
	NORMAL *= sign(dot(NORMAL, VIEW));
	float level = (INV_VIEW_MATRIX * vec4(NORMAL, 0.0)).y;
	float patches = sin(place.x * 0.21 + 2.0 * sin(place.z * 0.13)) * sin(place.z * 0.17 + sin(place.x * 0.4));
	vec3 grass = mix(vec3(0.24, 0.38, 0.22), vec3(0.36, 0.45, 0.23), floor(patches * 2.0 + 2.0) / 4.0);
	float off_road = abs(place.x - 7.0 * sin(max(place.z - 38.0, 0.0) * 0.07)) + patches * 1.2;
	bool is_trodden = (off_road < 4.5 && place.z > -30.0) || (abs(place.x) < 24.0 && abs(place.z + 22.0) < 22.0);
	ALBEDO = level < 0.8 ? vec3(0.4, 0.37, 0.38) : is_trodden ? vec3(0.5, 0.41, 0.31) + 0.025 * patches : grass;
	ROUGHNESS = 1.0;
	SPECULAR = 0.0;
}
